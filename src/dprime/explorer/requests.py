"""What the page may ask of the server."""

from collections.abc import Iterable, Mapping
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError

from dprime.data.counting.options import Options
from dprime.errors import InputError, unknown
from dprime.explorer.pages import OWN, Page
from dprime.formulas.syntax import spelt
from dprime.inference.comparison.rivals import MAX_RIVALS
from dprime.models.model import Model

MAX_CONDITIONS = 8

Text = Annotated[str, Field(max_length=1000)]
Count = Annotated[int, Field(ge=0, le=10**9)]
Asked = TypeVar("Asked", bound="ModelRequest")


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class ModelRequest(_Strict):
    model: Text  # a page's id, and so never a path
    options: dict[Text, bool | int | float | Text] = {}

    def page(self, pages: Mapping[str, Page]) -> Page:
        if self.model not in pages and self.model.startswith(OWN):
            raise InputError("The server no longer holds this model. Open its file again.")
        if self.model not in pages:
            raise unknown("model", self.model, pages)
        return pages[self.model]

    def chosen_model(self, pages: Mapping[str, Page]) -> Model:
        return self.page(pages).model(self.options)

    def model_for_data(self, pages: Mapping[str, Page]) -> Model:
        """Without the sizes that data set."""
        model = self.chosen_model(pages)
        sizes = [name for name in model.family.sizes if model.family.from_categories or name == "n_ratings"]
        return model.with_options(**dict.fromkeys(sizes))


class RestrictedRequest(ModelRequest):
    freed: list[Text] = []  # parameters that the model would hold
    held: dict[Text, FiniteFloat] = {}
    equal: dict[Text, Text] = {}

    def statements(self, model: Model) -> tuple[list[str], list[str]]:
        """Formulas and restrictions. No text of a request is passed on, since it could be a file's path."""
        formulas = [f"{name} ~ 1" for name in checked_names(model, self.freed)]
        left = checked_names(model, [*self.held, *self.equal])
        right = [*map(repr, self.held.values()), *checked_names(model, self.equal.values())]
        return formulas, [f"{name} = {value}" for name, value in zip(left, right, strict=True)]


class FitRequest(RestrictedRequest):
    counts: list[list[Count]] = Field(min_length=1, max_length=MAX_CONDITIONS)  # [condition][category]
    varying: list[Text] = []  # parameters with a value for each condition


class StudySettings(_Strict):
    reading: Options = Options()
    by: list[Text] = []
    bias_by: list[Text] = []
    strength_by: list[Text] = []
    pool: bool = False


class ReadRequest(ModelRequest):
    study: StudySettings = StudySettings()


class SumRequest(ReadRequest):
    group: dict[Text, Text]  # the levels of a table that sums over participants
    fit: FitRequest


class ReportRequest(ReadRequest):
    rivals: list[RestrictedRequest] = Field([], max_length=MAX_RIVALS)  # none for the usual ones
    hierarchical: bool | RestrictedRequest = False


def checked_names(model: Model, names: Iterable[str]) -> list[str]:
    """The model's own names for these parameters, as a formula spells them."""
    return [spelt(model.definition.parameter(name).name) for name in names]


def parsed(kind: type[Asked], text: str | bytes) -> Asked:
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "its body"
        raise InputError(f"The request cannot be used, at {place}: {first['msg']}.") from None
