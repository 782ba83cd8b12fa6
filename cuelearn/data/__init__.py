"""Turn files and tables into a Dataset, and split its rows into folds."""

from cuelearn.data._alignment import (
    align as align,
    cell_reader as cell_reader,
    conform as conform,
    encode_as as encode_as,
    find_columns as find_columns,
    match_record as match_record,
    with_types_of as with_types_of,
)
from cuelearn.data._columns import (
    UNKNOWN as UNKNOWN,
    Column as Column,
    NominalColumn as NominalColumn,
    NumericColumn as NumericColumn,
    TextColumn as TextColumn,
)
from cuelearn.data._dataset import (
    HEAVIEST as HEAVIEST,
    Dataset,
    as_row_counts as as_row_counts,
    labelled_dataset as labelled_dataset,
)
from cuelearn.data._dates import Date as Date, iso_date as iso_date
from cuelearn.data._encoding import (
    encode as encode,
    factorize as factorize,
    sorted_nominal as sorted_nominal,
)
from cuelearn.data._folds import (
    DEFAULT_FOLDS as DEFAULT_FOLDS,
    Folds as Folds,
    FoldsLike as FoldsLike,
    count_units as count_units,
    make_folds as make_folds,
    stratified_order as stratified_order,
)
from cuelearn.data._frames import (
    absent_key as absent_key,
    as_cells as as_cells,
    as_table as as_table,
    check_pairing as check_pairing,
)
from cuelearn.data._inference import as_numeric as as_numeric, holds_amounts as holds_amounts
from cuelearn.data._schema import (
    DEFAULT_TARGET as DEFAULT_TARGET,
    Feature,
    Kind as Kind,
    Schema,
    positional_names as positional_names,
    with_fewer_values as with_fewer_values,
)
from cuelearn.data._spelling import (
    decimal_mark as decimal_mark,
    find_name as find_name,
    likeness as likeness,
    spell as spell,
    to_number as to_number,
    two_spellings as two_spellings,
)
from cuelearn.data._values import (
    PUNCTUATION as PUNCTUATION,
    Value as Value,
    as_tokens as as_tokens,
    as_value as as_value,
    is_missing as is_missing,
    name_list as name_list,
    type_name as type_name,
    value_array as value_array,
    value_order as value_order,
)
from cuelearn.data._windows import (
    WIDEST as WIDEST,
    as_sequences as as_sequences,
    split_entry as split_entry,
    windows,
)
from cuelearn.data.files._csv import (
    read_feature_sets as read_feature_sets,
    split_names as split_names,
)
from cuelearn.data.files._reading import (
    NOT_TEXT as NOT_TEXT,
    files_of as files_of,
    open_source as open_source,
    read_cells as read_cells,
    read_chunks as read_chunks,
    read_dataset,
    read_record as read_record,
    read_source as read_source,
    read_test_set as read_test_set,
)
from cuelearn.data.files._writing import (
    as_text_cell as as_text_cell,
    delimiter_for as delimiter_for,
    write_arff,
    write_columns as write_columns,
    write_csv as write_csv,
    write_header as write_header,
)

__all__ = ["Dataset", "Feature", "Schema", "read_dataset", "windows", "write_arff"]
