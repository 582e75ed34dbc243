from dprime.cli.data_options import Source, with_data
from dprime.cli.design_options import BiasByOption, ByOption, StrengthByOption
from dprime.cli.printing import JsonOption, OutputOption, show


@with_data
def check(
    source: Source,
    by: ByOption = None,
    bias_by: BiasByOption = None,
    strength_by: StrengthByOption = None,
    as_json: JsonOption = False,
    output: OutputOption = None,
) -> None:
    """Show how the data are read, the study, the counts, and anything odd in them, without fitting."""
    from dprime.data.roles import with_study

    show(with_study(source.read(), by, bias_by, strength_by), as_json, output)
