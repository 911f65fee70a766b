#include <strings.h>

#include "cli.h"
#include "codec/codec.h"
#include "message.h"
#include "tools/build/build.h"
#include "values.h"

static const char help[] = "usage: ghash-build [-m MODE] [-k COLS] [-f COLS] [-o TABLE] [FILE...]\n"
                           "Save rows as a hash table for ghash-query, or drop duplicates.\n"
                           "\n  ghash-build -k iata -o airports.ght airports.csv\n"
                           "  ghash-build --print=new -k email contacts.csv\n"
                           "  ghash-build -m compacting -k user --extend=ids.ght --create -o ids.ght day.csv\n"
                           "\n  -k, --key=COLS          the key columns (the whole row)\n"
                           "  -m, --mode=MODE         what to keep for each key: basic, one row (default);\n"
                           "                          multivalue, every row; compacting, an ID and a count\n"
                           "  -f, --fields=COLS       the columns to store (all but the key)\n"
                           "      --duplicates=error|first|last  if a key repeats with other values (error)\n"
                           "      --print=new|repeats  print the first row of each key, or the other rows;\n"
                           "                          -o then gets them if it is named for rows, as .csv is\n"
                           "      --columns=COLS      with --print, print only these columns\n"
                           "      --extend=TABLE      add to this table; with --create it may be missing\n"
                           "  -o, --output=TABLE      write the table to a file (standard output)\n";

static const char more_help[] =
    "\nThe table:\n"
    "      --keys-only         store no values\n"
    "      --skip-empty        leave out rows with an empty or null key column\n"
    "      --each              compacting: number the keys of all columns together\n"
    "      --first-id=N        compacting: the ID of the first key (0)\n"
    "      --space=X           index slots for each key, from 1.05 to 8 (2)\n";

enum {
	KEYS_ONLY = CLI_FIRST_TOOL_OPTION,
	DUPLICATES,
	SKIP_EMPTY,
	SPACE,
	EXTEND,
	CREATE,
	PRINT,
	EACH,
	FIRST_ID
};

static const struct option options[] = {
    {"mode", required_argument, NULL, 'm'},
    {"fields", required_argument, NULL, 'f'},
    {"keys-only", no_argument, NULL, KEYS_ONLY},
    {"duplicates", required_argument, NULL, DUPLICATES},
    {"skip-empty", no_argument, NULL, SKIP_EMPTY},
    {"space", required_argument, NULL, SPACE},
    {"extend", required_argument, NULL, EXTEND},
    {"create", no_argument, NULL, CREATE},
    {"print", required_argument, NULL, PRINT},
    {"each", no_argument, NULL, EACH},
    {"first-id", required_argument, NULL, FIRST_ID},
    {0},
};

static struct gf_build_job build;

static enum gf_mode parse_mode(const char *value)
{
	static const char *const in_cudpp[] = {
	    "CUDPP_BASIC_HASH_TABLE", "CUDPP_COMPACTING_HASH_TABLE", "CUDPP_MULTIVALUE_HASH_TABLE"};

	for (enum gf_mode mode = GF_BASIC; mode <= GF_MULTIVALUE; mode++)
		if (strcasecmp(value, gf_mode_name(mode)) == 0 || strcasecmp(value, in_cudpp[mode]) == 0)
			return mode;
	usage_error("--mode: %s is not basic, compacting or multivalue", gf_excerpt(value, strlen(value)).text);
}

static uint32_t parse_space(const char *value)
{
	char *end;
	double space = strtod(value, &end);

	if (*end || !(space >= GF_LEAST_SPACE / 1000.0 && space <= GF_MOST_SPACE / 1000.0))
		usage_error(
		    "--space: %s is not a number from 1.05 to 8", gf_excerpt(value, strlen(value)).text);
	return (uint32_t)(space * 1000 + 0.5);
}

static void take_option(int code, const char *value)
{
	switch (code) {
	case 'm':
		build.mode = parse_mode(value);
		build.mode_given = true;
		break;
	case DUPLICATES:
		build.duplicates = parse_choice("--duplicates", value, "error|first|last");
		build.duplicates_given = true;
		break;
	case 'f': add_columns("--fields", &build.fields, value); break;
	case KEYS_ONLY: build.keys_only = true; break;
	case SKIP_EMPTY: build.skip_empty = true; break;
	case SPACE: build.space = parse_space(value); break;
	case EXTEND: build.extend = value; break;
	case EACH: build.each = true; break;
	case FIRST_ID:
		build.first_id = parse_number("--first-id", value, 0, GF_LARGEST_FIRST_ID);
		build.first_id_given = true;
		break;
	case CREATE: build.create = true; break;
	default: build.print = GF_PRINT_NEW + parse_choice("--print", value, "new|repeats");
	}
}

static bool is_stdout(const char *path)
{
	return path &&
	    (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0 || same_path(path, "/dev/stdout"));
}

/* Whether -o is named for rows. A path that holds a table, or that --extend names, never is. May set err. */
static bool output_is_rows(struct gf_error *err)
{
	static const char *const suffixes[] = {".csv", ".tsv", ".txt", ".log", ".jsonl", ".ndjson", ".json"};
	const char *output = cli_given('o'), *extended = cli_given(EXTEND);

	for (size_t i = 0; output && i < sizeof suffixes / sizeof *suffixes; i++)
		if (gf_name_has_suffix(output, suffixes[i]))
			return !(extended && same_path(output, extended)) &&
			    gf_check_table_file(output, err) == 0;
	return false;
}

/* Decided once, since the file at -o may change. */
static bool rows_go_to_output;
static struct gf_error unreadable_output;

static bool prints(void)
{
	rows_go_to_output = output_is_rows(&unreadable_output);
	return !cli_given('o') || (cli_given(PRINT) && !rows_go_to_output);
}

static void choose_outputs(struct gf_job *job)
{
	if (unreadable_output.status)
		exit_with(&unreadable_output);
	refuse_if(job->to && !build.print, "--to",
	    "applies only with --print, since a table keeps its input's dialect");
	refuse_if(job->columns && !build.print, "--columns",
	    "applies only with --print; --fields chooses a table's columns");
	refuse_if(
	    job->level && !rows_go_to_output, "--level", "does not apply, since a table is not compressed");
	if (rows_go_to_output && !build.print)
		usage_error(
		    "%s: this is a name for rows, and a table is binary; name it .ght, or add --print=new to write rows",
		    job->output);
	if (!build.print)
		return;
	if (!rows_go_to_output) {
		refuse_if(is_stdout(job->output) || is_stdout(job->rejects), "--print",
		    "takes standard output for its rows, so -o and --rejects need other files");
		build.table = job->output;
		job->output = NULL;
	}
	refuse_if(build.create && !build.table, "--create",
	    "applies only if a table is written; name the table with -o too, and redirect the rows");
	refuse_if(build.print == GF_PRINT_NEW && build.duplicates == GF_DUPLICATES_LAST && !build.table,
	    "--duplicates=last",
	    "applies only to a table, since --print=new prints the first row of each key; for the last, reverse the rows, or use gtopk -n 1 -g KEY -k TIME --ties=last");
}

int main(int argc, char **argv)
{
	static const struct cli_tool tool = {
	    "ghash-build", help, more_help, "m:f:", options, true, true, take_option, prints};
	struct gf_job *job = cli_parse(&tool, argc, argv);
	struct gf_error err = {0};

	refuse_if(build.keys_only && build.fields, "--keys-only", "and --fields exclude each other");
	refuse_if(build.create && !build.extend, "--create", "applies only with --extend");
	refuse_if(build.extend && strcmp(build.extend, "-") == 0 && cli_reads_stdin(job), "--extend",
	    "and the input cannot both be standard input");
	choose_outputs(job);
	return cli_finish(job, cli_start(job, &err) || gf_build(job, &build, &err), &err);
}
