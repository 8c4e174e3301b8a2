#!/usr/bin/env python3
"""Runs `cm review`. See --help."""

import _launcher

_launcher.script("review")
