"""What the product can do. Each operation is written once, and every adapter calls it through `Memory`."""
