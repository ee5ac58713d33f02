/* Check ICVs and control variables against what the program says.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "model.h"
#include "report.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool stated[MAX_ICVS];

/* Whether NAME is a spelling of the ICV called STEM-var.  */

static bool
is_spelling (const char *name, const char *stem)
{
  char wanted[80];
  snprintf (wanted, sizeof wanted, "%s-var", stem);
  if (strcmp (name, "ompd-final-var") == 0)
    name = "final-task-var";
  else if (strcmp (name, "ompd-implicit-var") == 0)
    name = "implicit-task-var";
  else if (strncmp (name, "ompd-", strlen ("ompd-")) == 0)
    name += strlen ("ompd-");
  return strcmp (name, wanted) == 0;
}

/* Check ICV, read from HANDLE, against NUMBER and STRING.  */

static void
check_icv (const struct icv *icv, void *handle, const char *number,
	   const char *string)
{
  char *rest;
  long long wanted = strtoll (number, &rest, 10);
  ompd_word_t value;
  ompd_rc_t rc = ompd_get_icv_from_scope (handle, icv->scope, icv->id, &value);
  ompd_rc_t wanted_rc = *rest == '-'   ? ompd_rc_incompatible
			: *rest == '+' ? ompd_rc_incomplete
				       : ompd_rc_ok;
  /* 5.0 has no code for the start of a list.  */
  if (options.api_version == 201811 && *rest == '+' && rc == ompd_rc_ok)
    wanted_rc = rc;
  if (expect (rc == wanted_rc, "%s gives code %d, not %d", icv->name, rc,
	      wanted_rc)
      && *rest != '-')
    expect_equal (value, wanted, icv->name);

  const char *text;
  rc = ompd_get_icv_string_from_scope (handle, icv->scope, icv->id, &text);
  if (!expect (rc == ompd_rc_ok, "%s as a string gives code %d", icv->name,
	       rc))
    return;
  expect (strcmp (text, string) == 0, "%s is '%.200s', not '%.200s'",
	  icv->name, text, string);
  stated[icv - icvs] = true;
  free_block (text);
}

void
check_icvs (space_t *space, task_t *task, char *text)
{
  for (char *line; (line = strsep (&text, "\n")) != NULL && *line != '\0';)
    {
      const char *stem = strsep (&line, "=");
      const char *number = strsep (&line, "|");
      for (const struct icv *icv = icvs; icv < icvs + icv_count; icv++)
	if (is_spelling (icv->name, stem))
	  check_icv (icv, ask_scope_handle (space, task, icv->scope), number,
		     line ? line : number);
    }
}

void
check_all_icvs_stated (void)
{
  for (size_t i = 0; i < icv_count; i++)
    expect (stated[i], "the program did not state %s", icvs[i].name);
}

/* Turn LINE of a display, such as "  [host] NAME = 'VALUE'", into
   "NAME=VALUE".  Return null if it gives no setting of the host's.  */

static const char *
setting_of (char *line)
{
  line += strspn (line, " ");
  if (strncmp (line, "[host] ", strlen ("[host] ")) == 0)
    line += strlen ("[host] ");
  char *equals = strstr (line, " = '");
  if (*line == '[' || equals == NULL)
    return NULL;
  *strrchr (line, '\'') = '\0';
  const char *value = equals + strlen (" = '");
  *equals = '=';
  memmove (equals + 1, value, strlen (value) + 1);
  return line;
}

static void
check_version (space_t *space, ompd_word_t wanted)
{
  ompd_word_t version = 0;
  ompd_get_omp_version (space, &version);
  expect_equal (version, wanted, "the OpenMP version");
  const char *text;
  if (expect (ompd_get_omp_version_string (space, &text) == ompd_rc_ok
		  && *text != '\0',
	      "there is no version string"))
    free_block (text);
}

void
check_settings (space_t *space, char *display)
{
  const char *const *settings;
  if (!expect_equal (ompd_get_display_control_vars (space, &settings),
		     ompd_rc_ok, "the code for the control variables"))
    return;

  int count = 0;
  for (char *line; (line = strsep (&display, "\n")) != NULL;)
    {
      const char *wanted = setting_of (line);
      if (wanted == NULL)
	continue;
      const char *const *found = settings;
      while (*found && strncmp (*found, wanted, strcspn (wanted, "=") + 1))
	found++;
      expect (*found && strcmp (*found, wanted) == 0,
	      "the setting is '%.200s', not '%.200s'",
	      *found ? *found : "missing", wanted);
      count++;

      ompd_word_t version = 0;
      if (sscanf (wanted, "_OPENMP=%" SCNd64, &version) == 1)
	check_version (space, version);
    }
  expect (count > 15, "the display has only %d settings", count);
  expect_equal (ompd_rel_display_control_vars (&settings), ompd_rc_ok,
		"the code of a release");
}
