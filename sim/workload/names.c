#include "sim/workload/names.h"

#include "sim/config/input.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#include <libiberty/demangle.h>
#include <string.h>

/* To bound its stack, the demangler takes names of at most 1 KiB unless told otherwise. Those of CUTLASS are longer. */
enum { MAX_LISTED = 20, MAX_DEMANGLED_BYTES = 8 << 10 };

static char *demangle(const char *ptx_name, int options)
{
    options |= strlen(ptx_name) <= MAX_DEMANGLED_BYTES ? DMGL_NO_RECURSE_LIMIT : 0;
    char *name = cplus_demangle_v3(ptx_name, DMGL_ANSI | DMGL_RET_DROP | options);
    return name ? name : g_strdup(ptx_name); /* g_free() is free() */
}

char *readable_name(const char *ptx_name)
{
    return demangle(ptx_name, 0);
}

char *readable_signature(const char *ptx_name)
{
    return demangle(ptx_name, DMGL_PARAMS);
}

/* Drops the spaces, and what is inside angle brackets unless `templates`. */
static char *squeeze(char *name, bool templates)
{
    char *kept = name;
    int depth = 0;
    for (const char *c = name; *c; c++) {
        depth += *c == '<';
        if (*c != ' ' && (templates || depth == 0))
            *kept++ = *c;
        depth -= *c == '>';
    }
    *kept = '\0';
    return name;
}

/* 0: not at all. 1: once its namespaces are dropped. 2: as it is. */
static int match_quality(const char *ptx_name, const char *typed)
{
    g_autofree char *wanted = squeeze(g_strdup(typed), true);
    g_autofree char *in_scope = g_strconcat("::", wanted, NULL);
    bool has_params = g_str_has_suffix(wanted, ")");
    g_autofree char *name = squeeze(demangle(ptx_name, has_params ? DMGL_PARAMS : 0), strchr(wanted, '<'));
    return g_str_equal(name, wanted) ? 2 : g_str_has_suffix(name, in_scope);
}

bool name_matches(const char *ptx_name, const char *typed)
{
    return g_str_equal(ptx_name, typed) || match_quality(ptx_name, typed) > 0;
}

static char *describe(const GPtrArray *ptx_names)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(ptx_names->len, MAX_LISTED); i++) {
        const char *ptx_name = ptx_names->pdata[i];
        g_autofree char *name = demangle(ptx_name, DMGL_PARAMS);
        g_string_append_printf(text, "\n  %s", name);
        if (!g_str_equal(name, ptx_name))
            g_string_append_printf(text, ", or %s", ptx_name);
    }
    if (ptx_names->len > MAX_LISTED)
        g_string_append_printf(text, "\n  and %u more", ptx_names->len - MAX_LISTED);
    return g_string_free(text, FALSE);
}

/* The one of `ptx_names` that `typed` means. */
static const char *choose(const GPtrArray *ptx_names, const char *typed, const char *what, const char *where,
                          GError **error)
{
    for (guint i = 0; i < ptx_names->len; i++)
        if (g_str_equal(ptx_names->pdata[i], typed))
            return ptx_names->pdata[i];

    g_autoptr(GPtrArray) matches = g_ptr_array_new();
    int best = 1;
    for (guint i = 0; i < ptx_names->len; i++) {
        int quality = match_quality(ptx_names->pdata[i], typed);
        if (quality > best)
            g_ptr_array_set_size(matches, 0);
        best = MAX(best, quality);
        if (quality == best)
            g_ptr_array_add(matches, ptx_names->pdata[i]);
    }
    if (matches->len == 1)
        return matches->pdata[0];

    g_autofree char *choices = describe(matches->len ? matches : ptx_names);
    if (matches->len)
        input_set_error(error, where, "'%s' is ambiguous; it may be:%s", typed, choices);
    else
        input_set_error(error, where, "no %s '%s'; the module has%s%s", what, typed, *choices ? ":" : " none", choices);
    return NULL;
}

GPtrArray *list_kernels(const PtxModule *module)
{
    GPtrArray *kernels = g_ptr_array_new();
    for (uint32_t i = 0; i < module->function_count; i++)
        if (module->functions[i]->is_entry && module->functions[i]->is_defined)
            g_ptr_array_add(kernels, (void *)module->functions[i]);
    return kernels;
}

const PtxFunction *find_kernel(const PtxModule *module, const char *name, const char *where, GError **error)
{
    const PtxFunction *named = ptx_find_function(module, name);
    if (named && named->is_entry && named->is_defined)
        return named;
    g_autoptr(GPtrArray) names = list_kernels(module);
    for (guint i = 0; i < names->len; i++)
        names->pdata[i] = (void *)((const PtxFunction *)names->pdata[i])->name;
    const char *chosen = choose(names, name, "kernel", where, error);
    return chosen ? ptx_find_function(module, chosen) : NULL;
}

const PtxVariable *find_device_variable(const PtxModule *module, const char *name, const char *where, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (uint32_t i = 0; i < module->variable_count; i++) {
        const PtxVariable *variable = module->variables[i];
        if (!variable->function && (variable->space == PTX_SPACE_GLOBAL || variable->space == PTX_SPACE_CONST))
            g_ptr_array_add(names, (void *)variable->name);
    }
    const char *chosen = choose(names, name, ".global or .const variable", where, error);
    return chosen ? ptx_find_variable(module, chosen) : NULL;
}
