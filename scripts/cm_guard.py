#!/usr/bin/env python3
"""Runs `cm guard`. See --help."""

import _launcher

_launcher.script("guard")
