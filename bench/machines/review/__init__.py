"""The part of the model that covers rivals, rules, guards and the inbox."""
