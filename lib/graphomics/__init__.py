"""Graph methods for biology, built step by step and put to the test.

Import the subject you need: ``from graphomics import datasets, spatial``.
"""

__version__ = "0.1.0"
