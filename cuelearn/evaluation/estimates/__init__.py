"""Train and test a learner, and say how well it did."""
