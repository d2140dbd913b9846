"""Ensembles of finished members, learned from their out-of-fold scores."""
