"""Plants breaks and additions in a copy of the headers, and checks what check.py says to each."""

import contextlib
import io
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import check
from interface import ENTRY, Interface, compile_c, describe, library_of, prototypes

INCLUDE = Path(__file__).parents[2] / "include"
ABIDIFF, BROKEN, ADDED = "changes summary", "The ABI is broken", "Nothing is broken"


class Tree:
    """The headers, a library of empty functions with their names, and a store."""

    def __init__(self, folder):
        self.folder, self.library, self.soname = folder, folder / "libgpuprim.so", "libgpuprim.so.1"
        self.nodes, self.unexported, self.undeclared, self.plugins = {}, [ENTRY], [], []
        shutil.copytree(INCLUDE, folder, dirs_exist_ok=True)

    def edit(self, header, pattern, replacement):
        path = self.folder / "gpuprim" / header
        text, count = re.subn(pattern, replacement, path.read_text(), count=1, flags=re.DOTALL)
        assert count == 1, f"{header} has no {pattern}"
        path.write_text(text)

    def append_field(self, header, struct, field="uint64_t added;"):
        self.edit(header, rf"}} {struct};", rf"{field}\n\g<0>")

    def add_function(self, node):
        self.edit("gpuprim.h", r"\nGPUPRIM_API", r"\nGPUPRIM_API void gpuprim_added(gpuprim_status status);\g<0>")
        self.nodes["gpuprim_added"] = node

    def raise_version(self, header, macro):
        self.edit(header, rf"(#define {macro}) \d+", r"\1 99")

    def link(self, file, nodes, *options):
        source = "".join(f"void {name}(void) {{}}\n" for name in nodes)
        script = self.folder / "exports.map"
        script.write_text(
            "".join(
                f"{node} {{ {''.join(f'{name};' for name in nodes if nodes[name] == node)} }};"
                for node in set(nodes.values())
            )
        )
        compile_c(source, "-shared", "-nostdlib", f"-Wl,--version-script={script}", "-o", file, *options)

    def link_library(self):
        headers = [header for header in self.folder.glob("gpuprim/*.h") if library_of(header) == "libgpuprim"]
        names = {name for header in headers for name in prototypes(header)} - {*self.unexported} | {*self.undeclared}
        self.link(self.library, dict.fromkeys(names, "GPUPRIM_1.0") | self.nodes, f"-Wl,-soname,{self.soname}")

    def run(self, action):
        self.link_library()
        paths = ["--include", self.folder, "--store", self.folder, "--libraries", self.library]
        with contextlib.redirect_stdout(io.StringIO()) as output:
            status = check.main([action, *map(str, [*paths, "--plugins", *self.plugins])])
        return status, output.getvalue()


class Planted(unittest.TestCase):
    baseline: Interface

    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as folder:
            tree = Tree(Path(folder))
            tree.link_library()
            cls.baseline = describe(tree.folder, [tree.library], tree.folder)

    def setUp(self):
        folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, folder)
        self.tree = Tree(folder)
        (folder / "baseline").mkdir()
        self.baseline.save(folder / "baseline")
        check.freeze(folder, folder, self.baseline.version)

    def fails(self, *words, action="check"):
        status, output = self.tree.run(action)
        for word in words:
            self.assertIn(word, output)
        self.assertEqual(status, 1)

    def passes(self, action="check"):
        status, output = self.tree.run(action)
        self.assertEqual(status, 0, output)

    def test_new_words_change_nothing(self):
        self.tree.edit("gpuprim.h", r"(gpuprim_type_size\(gpuprim_type) type", r"\1 /* any */ item")
        self.passes()

    def test_moved_field(self):
        self.tree.edit("gpuprim.h", r"(uint32_t begin_bit;)(.*?)(uint32_t end_bit;)", r"\3\2\1")
        self.fails(BROKEN, "gpuprim_sort_options.begin_bit", ABIDIFF)

    def test_field_inserted_in_the_middle(self):
        self.tree.edit("gpuprim.h", r"uint64_t exclusive;", r"uint64_t added;\g<0>")
        self.fails(BROKEN, "gpuprim_scan_options.exclusive", ABIDIFF)

    def test_removed_last_field(self):
        self.tree.edit("gpuprim.h", r"uint64_t seed;", "")
        self.fails(BROKEN, "gpuprim_shuffle_options.seed: gone", ABIDIFF)

    def test_changed_type_behind_a_new_field(self):
        self.tree.edit("gpuprim.h", r"uint64_t seed;", "double seed; uint64_t added;")
        self.fails(BROKEN, ABIDIFF, "double")

    def test_field_added_to_a_struct_with_no_size(self):
        self.tree.append_field("plugin.h", "gpuprim_column")
        self.fails(BROKEN, "struct gpuprim_column", ABIDIFF)

    def test_changed_description(self):
        self.tree.edit("plugin.h", r"uint64_t bins;", "int64_t bins;")
        self.fails(BROKEN, ABIDIFF, "gpuprim_histogram_operation")

    def test_changed_member_of_a_union(self):
        self.tree.edit("gpuprim.h", r"float f32;", "double f32;")
        self.fails(BROKEN, ABIDIFF, "f32")

    def test_changed_enum_value(self):
        self.tree.edit("plugin.h", r"GPUPRIM_NODE_CLZ = 55", "GPUPRIM_NODE_CLZ = 58")
        self.fails(BROKEN, "GPUPRIM_NODE_CLZ: 58, was 55")

    def test_changed_macro(self):
        self.tree.edit("gpuprim.h", r"\(second\) << 8U", "(second) << 16U")
        self.fails(BROKEN, "macro GPUPRIM_PAIR")

    def test_changed_parameter(self):
        self.tree.edit("gpuprim.h", r"uint64_t row_count", "uint32_t row_count")
        self.fails(BROKEN, ABIDIFF, "gpuprim_segments_rows")

    def test_changed_handle(self):
        self.tree.edit(
            "gpuprim.h", r"gpuprim_event_synchronize\(gpuprim_event", "gpuprim_event_synchronize(gpuprim_stream"
        )
        self.fails(BROKEN, ABIDIFF, "gpuprim_event_synchronize")

    def test_added_parameter(self):
        self.tree.edit("vulkan.h", r"(gpuprim_vulkan_release_device\(gpuprim_device\* device)", r"\1, uint32_t wait")
        self.fails(BROKEN, ABIDIFF, "gpuprim_vulkan_release_device")

    def test_changed_result(self):
        self.tree.edit("gpuprim.h", r"uint64_t gpuprim_type_size", "uint32_t gpuprim_type_size")
        self.fails(BROKEN, ABIDIFF, "gpuprim_type_size")

    def test_changed_parameter_in_the_plugin_table(self):
        self.tree.edit("plugin.h", r"double\* seconds", "float* seconds")
        self.fails(BROKEN, ABIDIFF, "event_elapsed")

    def test_removed_function(self):
        self.tree.edit("gpuprim.h", r"GPUPRIM_API gpuprim_status gpuprim_nth\(.*?;", "")
        self.fails(BROKEN, "exports gpuprim_nth: gone", "1 Removed function")

    def test_hidden_padding(self):
        self.tree.append_field("gpuprim.h", "gpuprim_scan_options", "uint32_t added;")
        self.fails("padding")

    def test_lost_and_leaked_exports(self):
        self.tree.unexported.append("gpuprim_sort")
        self.tree.undeclared.append("helper")
        self.fails("disagree about gpuprim_sort, helper")

    def test_changed_symbol_version_and_soname(self):
        self.tree.nodes["gpuprim_sort"], self.tree.soname = "GPUPRIM_1.1", "libgpuprim.so.2"
        self.fails(BROKEN, "gpuprim_sort: GPUPRIM_1.1, was GPUPRIM_1.0", "libgpuprim.so.2, was libgpuprim.so.1")

    def test_plugin_that_exports_more(self):
        self.tree.plugins = [self.tree.folder / "plugin.so"]
        self.tree.link(self.tree.plugins[0], {ENTRY: "", "helper": ""})
        self.fails("plugin.so must export only")

    def test_a_break_cannot_be_renewed_or_frozen_into_a_later_version(self):
        self.tree.edit("gpuprim.h", r"GPUPRIM_F64 = 13", "GPUPRIM_F64 = 14")
        self.tree.raise_version("gpuprim.h", "GPUPRIM_VERSION_MINOR")
        self.fails(BROKEN, action="renew")
        self.fails(BROKEN, action="freeze")

    def test_additions_are_no_breaks_and_are_renewed_once_the_versions_rise(self):
        self.tree.append_field("gpuprim.h", "gpuprim_scan_options")
        self.tree.append_field("plugin.h", "gpuprim_plugin", "void (*added)(void);")
        self.tree.edit("plugin.h", r"GPUPRIM_OPERATION_MAP = 1,", r"\g<0> GPUPRIM_OPERATION_ADDED = 99,")
        self.tree.add_function("GPUPRIM_1.0")
        self.fails(ADDED, "gpuprim_scan_options.added", "gpuprim_plugin.added", "OPERATION_ADDED", "gpuprim_added")
        self.fails("raise GPUPRIM_VERSION_MINOR", "raise GPUPRIM_PLUGIN_VERSION", action="renew")
        self.tree.raise_version("gpuprim.h", "GPUPRIM_VERSION_MINOR")
        self.tree.raise_version("plugin.h", "GPUPRIM_PLUGIN_VERSION")
        self.fails("put gpuprim_added in a version node for 1.99", action="renew")
        self.tree.nodes["gpuprim_added"] = "GPUPRIM_1.99"
        self.passes("renew")
        self.passes()


if __name__ == "__main__":
    unittest.main()
