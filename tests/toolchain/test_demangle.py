from lanestep.toolchain.demangle import demangle


def test_demangling():
    assert demangle("_Z5scaleIfEvPT_") == "void scale<float>(float*)"
    assert demangle("_ZL1kv.intern.1f") == "k()"
    assert demangle("f") == "f" and demangle("_Z!") == "_Z!"
