"""The pages: the service's dashboard, and the report that shares its views."""
