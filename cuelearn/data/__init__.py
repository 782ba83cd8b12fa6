"""Turn files and tables into a Dataset, and split its rows into folds."""

from cuelearn.data._dataset import Dataset
from cuelearn.data._reading import read_dataset
from cuelearn.data._schema import Feature, Schema
from cuelearn.data._writing import write_arff

__all__ = ["Dataset", "Feature", "Schema", "read_dataset", "write_arff"]
