"""Why a model answered as it did: each original column's contribution to each row's output."""
