# SPDX-License-Identifier: GPL-2.0-only
"""The test bed: fetches kernels and guests, builds for them, boots them and runs tests."""
