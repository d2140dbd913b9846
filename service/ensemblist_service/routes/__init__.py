"""The FastAPI routes, one router to a file."""
