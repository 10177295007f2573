"""`make lint` holds the folders to their layers. This does the same for the files within them."""

from graphlib import TopologicalSorter

import grimp


def test_no_file_imports_another_that_imports_it_back():
    graph = grimp.build_graph("laya_runtime", "laya_tui", "laya_snake", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)  # a ring raises, and is named
