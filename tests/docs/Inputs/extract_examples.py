"""Write each C and C++ example of the given pages to a file: extract_examples.py FOLDER PAGE...

An example whose first line is a comment with a file's name gets that name. The others are named after their page.
"""

import re
import sys
from pathlib import Path

folder = Path(sys.argv[1])
folder.mkdir(parents=True)
for page in map(Path, sys.argv[2:]):
    examples = re.findall(r"^```(c|cpp)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
    for index, (language, source) in enumerate(examples, 1):
        named = re.match(r"/\* ([\w-]+\.\w+) \*/\n", source)
        with (folder / (named[1] if named else f"{page.stem}-{index}.{language}")).open("x") as file:
            file.write(source)
