"""The parts of a prediction: a body's rows, their answer, and the reply."""
