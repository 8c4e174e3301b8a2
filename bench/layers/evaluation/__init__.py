"""Measures the evaluation itself against the public labels of LoCoMo and XQuAD.

judges.py       how well the judges' labels agree with the public ones
calibration.py  whether `cm eval calibrate` recovers from bad weights
drift.py        whether `cm eval drift` notices damage, and only damage
trial.py        what they share: the data's two parts, and a workspace with an evaluation
"""
