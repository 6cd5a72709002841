"""Coverage-guided fuzzing of one parser. Needs `pip install atheris`, and takes libFuzzer's options.

python tests/engine/faults/fuzz.py formula -max_total_time=300
"""

import sys
import tempfile
from pathlib import Path


def main():
    import atheris

    sys.path.insert(0, str(Path(__file__).parents[2]))
    with atheris.instrument_imports(include=["chainsheet"]):
        from support import parsers

    check = getattr(parsers, sys.argv[1])
    corpus = Path(tempfile.gettempdir(), f"chainsheet-fuzz-{check.__name__}")
    corpus.mkdir(exist_ok=True)
    for number, text in enumerate(parsers.EXAMPLES[check]):
        (corpus / str(number)).write_text(text, encoding="utf-8")
    options = [sys.argv[0], str(corpus), "-timeout=30", f"-artifact_prefix={corpus}-", *sys.argv[2:]]
    atheris.Setup(options, lambda data: check(data.decode(errors="ignore")))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
