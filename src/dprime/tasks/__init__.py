"""The kinds of trial: their classes and answers, measures and usual rivals."""
