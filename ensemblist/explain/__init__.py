"""Why a model answered as it did, and how far off it may be: reasons, intervals and sets."""
