/**
 * The `sitecustomize` of every Python program of a debugged launch, which makes all but the package managers wait for
 * the debugger. It takes only the `debugpy` package from elsewhere, since its neighbours would hide the server's own.
 */
export const PYTHON_HOOK = String.raw`def _patchbay():
    import importlib.machinery, importlib.util, os, sys

    here = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if os.path.normcase(entry) != os.path.normcase(here)]

    def load(name, folders):
        spec = importlib.machinery.PathFinder.find_spec(name, folders)
        if spec and spec.loader:
            sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
            return sys.modules[name]

    if os.environ.get("PATCHBAY_DEBUG_LOCATE"):
        spec = importlib.util.find_spec("debugpy")
        os.write(1, os.fsencode(os.path.dirname(os.path.dirname(spec.origin))) if spec else b"")
        os._exit(0)

    def import_debugpy():
        program = os.environ.get("PATCHBAY_DEBUG_PROGRAM")
        if program:
            import subprocess

            env = dict(os.environ, PATCHBAY_DEBUG_LOCATE="1")
            asked = subprocess.run([program], env=env, input=b"", capture_output=True, timeout=20)
            return load("debugpy", [os.fsdecode(asked.stdout)] if asked.stdout else [])
        if importlib.util.find_spec("debugpy"):
            return importlib.import_module("debugpy")
        library = os.environ.get("PATCHBAY_DEBUG_LIBRARY")
        return library and load("debugpy", [library])

    def post(message):
        import json

        note = os.path.join(mailbox, str(os.getpid()))
        try:
            with open(note, "w") as file:
                json.dump(message, file)
            os.replace(note, note + ".json")
            return True
        except OSError:
            return False

    def wait_for_debugger():
        try:
            os.environ.setdefault("PYDEVD_DISABLE_FILE_VALIDATION", "1")
            debugpy = import_debugpy()
            if not debugpy:
                return post({"lacksDebugpy": sys.executable})
            # The adapter is a Python program too.
            adapter_env = {name: value for name, value in os.environ.items() if name != "PATCHBAY_DEBUG_MAILBOX"}
            debugpy.configure(subProcess=False, pythonEnv=adapter_env)
            if post({"port": debugpy.listen(("127.0.0.1", 0))[1]}):
                debugpy.wait_for_client()
        except Exception as error:
            post({"error": str(error)})

    def is_server():
        args = getattr(sys, "argv", [""])
        whole = getattr(sys, "orig_argv", [])
        program = whole[-len(args)] if args[0] == "-m" and whole else args[0]
        name = os.path.splitext(os.path.basename(program))[0]
        return name not in ("", "-c", "conda", "hatch", "pdm", "pip", "pip3", "pipenv", "pipx", "poetry", "uv", "venv")

    mailbox = os.environ.get("PATCHBAY_DEBUG_MAILBOX")
    try:
        load("sitecustomize", sys.path)
    finally:
        if mailbox and os.path.isdir(mailbox) and is_server():
            wait_for_debugger()


_patchbay()
`;
