"""One model against another, or against a hypothesis."""
