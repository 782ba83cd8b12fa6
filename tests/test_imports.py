"""What an import brings with it, seen from a fresh interpreter."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
REQUIRED = {"cuelearn", "numpy", "attr", "attrs", "typing_extensions"}


def run(script):
    return subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()


def test_importing_and_using_cuelearn_imports_only_its_required_dependencies():
    imported = run("""if True:
        import sys
        before = set(sys.modules)
        from cuelearn import *
        import cuelearn.cli, cuelearn.discourse, cuelearn.export
        learner = C45Classifier().fit(read_dataset("docs/examples/cues.csv"))
        cuelearn.export.to_html(learner)
        new = {name for name in set(sys.modules) - before if hasattr(sys.modules[name], "__file__")}
        print(*{name.partition(".")[0] for name in new} - sys.stdlib_module_names)
    """)
    assert {"numpy", "cuelearn"} <= set(imported)
    assert {name for name in imported if not name.startswith("_sysconfigdata")} <= REQUIRED


def test_the_models_package_alone_loads_every_kind_of_model():
    loaded = run("""if True:
        from pathlib import Path
        from cuelearn.models import load_model
        for path in Path("tests/models/format1").glob("*.model.json"):
            print(type(load_model(path)).__name__)
    """)
    assert {"Tree", "RuleSet", "BayesModel", "PipelineModel", "ChainedModel"} <= set(loaded)


def test_a_package_is_imported_when_one_of_its_names_is_first_used():
    script = """if True:
        import sys, cuelearn
        {}
        print(*(name for name in sys.modules if name.count(".") == 1))
    """
    assert "cuelearn.models" not in run(script.format(""))
    imported = run(script.format("cuelearn.load_model"))
    assert "cuelearn.models" in imported
    assert "cuelearn.learners" not in imported


def test_every_listed_name_is_there_and_no_other():
    import cuelearn

    assert {"DataError", "Dataset", "Tree", "C45Classifier", "compare"} <= set(cuelearn.__all__)
    assert len(set(cuelearn.__all__)) == len(cuelearn.__all__)
    assert all(getattr(cuelearn, name) for name in dir(cuelearn))
    assert not hasattr(cuelearn, "C50Classifier")
