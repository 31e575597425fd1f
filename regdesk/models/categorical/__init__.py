"""Models of an outcome in three or more categories: ordinal and multinomial logistic regression."""
