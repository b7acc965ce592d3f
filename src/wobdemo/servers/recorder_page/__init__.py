"""The recorder page: a seat at the stage, in the person's own browser."""
