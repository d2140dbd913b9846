"""The one predict path: body -> rows -> answer -> reply."""
