"""The checks that suit every kind of model, and their verdicts."""
