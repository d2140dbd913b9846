"""Fitting the planned models within the budget: what runs when, and for how long."""
