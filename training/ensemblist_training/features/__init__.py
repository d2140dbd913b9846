"""From the schema's matrix to the features that a method takes, as steps of the graph."""
