"""Turning fitted estimators into steps of the graph, and checking that nothing changed."""
