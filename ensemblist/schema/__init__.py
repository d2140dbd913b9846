"""What each column means, and the one set of rules that turns cells into numbers."""
