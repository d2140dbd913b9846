"""What a worker has loaded, and how it follows the registry."""
