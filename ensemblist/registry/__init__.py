"""The folder that passes between training and serving."""
