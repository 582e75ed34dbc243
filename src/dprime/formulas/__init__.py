"""Formulas, restrictions and priors to arrays and integer group codes."""
