"""What is settled before any fit: how the rows are split, and which models to build."""
