/* Runs regdesk in the Python of the folder "runtime". Built twice: regdesk.exe, which has no console,
   and, with CONSOLE defined, bin\regdesk.exe for the command line. */

#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

#define LONGEST_PATH 32768
#ifdef CONSOLE
#define RUNTIME L"\\..\\runtime"
#else
#define RUNTIME L"\\runtime"
#endif

typedef int (*PythonMain)(int, wchar_t **);

static void say(const wchar_t *message) {
#ifdef CONSOLE
    fwprintf(stderr, L"%ls\n", message);
#else
    MessageBoxW(NULL, message, L"regdesk", MB_ICONERROR);
#endif
}

static PythonMain load_python(void) {
    static wchar_t beside[LONGEST_PATH + 32], runtime[LONGEST_PATH + 32];
    if (!GetModuleFileNameW(NULL, beside, LONGEST_PATH)) return NULL;
    wcscpy(wcsrchr(beside, L'\\'), RUNTIME);
    if (!GetFullPathNameW(beside, LONGEST_PATH, runtime, NULL)) return NULL;
    /* This also stops Windows from looking for libraries in the folder of a double-clicked project. */
    SetDllDirectoryW(runtime);
    AddDllDirectory(runtime);
    HMODULE python = LoadLibraryW(wcscat(runtime, L"\\python312.dll"));
    return python ? (PythonMain)(void *)GetProcAddress(python, "Py_Main") : NULL;
}

int wmain(int count, wchar_t **words) {
    PythonMain python_main = load_python();
    if (!python_main) {
        say(L"regdesk cannot find its folder \"runtime\". Unpack the whole zip file, or install regdesk again.");
        return 1;
    }
    /* Other programs set these for their own Qt. */
    _wputenv(L"QT_PLUGIN_PATH=");
    _wputenv(L"QT_QPA_PLATFORM_PLUGIN_PATH=");

    wchar_t *options[] = {words[0], L"-I", L"-B", L"-m", L"regdesk"};
    wchar_t **all = calloc(ARRAYSIZE(options) + count, sizeof *all);
    memcpy(all, options, sizeof options);
    memcpy(all + ARRAYSIZE(options), words + 1, (count - 1) * sizeof *all);
    int status = python_main(ARRAYSIZE(options) + count - 1, all);
#ifndef CONSOLE
    /* Only for someone who opened the window: a script must not be left waiting for a click. */
    if (status && (count == 1 || (count == 2 && words[1][0] != L'-')))
        say(L"regdesk stopped with an error. To find out why, run bin\\regdesk.exe --self-test in its folder.");
#endif
    return status;
}
