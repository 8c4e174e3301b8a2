#!/usr/bin/env python3
"""Runs `cm background`. See --help."""

import _launcher

_launcher.script("background")
