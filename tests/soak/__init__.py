"""The soak test: a long run under process churn, in which nothing may grow."""
