import dprime as dp


def test_a_pooled_fit_that_fails_badly_is_rejected(shared_data):
    """At the longest exposure the model expects almost no errors, and some participants make them."""
    data = dp.read(shared_data / "hellmann2023_confidence_trials.csv", signal=90)
    fits = dp.fit("evsd", data, strength_by="soa_ms")
    assert fits.g2[0] > 30 * fits.df[0] and fits.p[0] < 0.001
