"""Other people's protocols, each as a reader and a writer for the one predict path."""
