#include "cli.h"
#include "codec/codec.h"
#include "message.h"
#include "table/table.h"
#include "tools/query/query.h"
#include "values.h"

static const char help[] = "usage: ghash-query [--join=KIND] [-k COLS] [-K COLS] TABLE [FILE...]\n"
                           "Join rows with TABLE, which is a file of rows or a table from ghash-build.\n"
                           "\n  ghash-query -k user -K id users.csv orders.csv\n"
                           "  ghash-query -k origin airports.ght flights.csv.gz\n"
                           "  tail -f access.log | ghash-query -s -w -k 1 blocked.ght\n"
                           "  ghash-query -e SFO airports.ght\n"
                           "\n  -k, --key=COLS          the input's key columns (the same as TABLE's)\n"
                           "  -K, --table-key=COLS    TABLE's key columns, if it is a file of rows (as -k)\n"
                           "  -l                      also print the rows without a match\n"
                           "  -s, -v                  print only the rows with, or without, a match\n"
                           "  -f, --fields=COLS       add only these columns of TABLE\n"
                           "      --columns=COLS      print only these columns of the result\n"
                           "  -e, --get=KEY           look up one key; status 3 if it is missing\n"
                           "  -o, --output=PATH       write to a file; .gz and .zst are compressed\n";

static const char more_help[] =
    "\nJoins:\n"
    "      --join=inner|left|full|semi|anti  (inner); -l, -s, -v are left, semi, anti\n"
    "      --fill=TEXT         what a row without a match gets for values (empty)\n"
    "      --prefix=TEXT       put this before the name of each added column\n"
    "  -c, --count             add the number of TABLE's rows that have the key\n"
    "  -q, --quiet             print nothing; status 3 if no row would be printed\n"
    "\nSaved tables:\n"
    "      --replace           print a compacting table's ID in place of the key\n"
    "      --decode            go from IDs back to keys\n"
    "      --dump, --info, --verify  print the table, describe it, or check it\n";

enum { JOIN = CLI_FIRST_TOOL_OPTION, FILL, PREFIX, REPLACE, DECODE, DUMP, INFO, VERIFY };

static const struct option options[] = {
    {"table-key", required_argument, NULL, 'K'},
    {"join", required_argument, NULL, JOIN},
    {"fields", required_argument, NULL, 'f'},
    {"fill", required_argument, NULL, FILL},
    {"prefix", required_argument, NULL, PREFIX},
    {"count", no_argument, NULL, 'c'},
    {"replace", no_argument, NULL, REPLACE},
    {"decode", no_argument, NULL, DECODE},
    {"get", required_argument, NULL, 'e'},
    {"quiet", no_argument, NULL, 'q'},
    {"dump", no_argument, NULL, DUMP},
    {"info", no_argument, NULL, INFO},
    {"verify", no_argument, NULL, VERIFY},
    {0},
};

static struct gf_query_job query;
static const char *chosen; /* the join or the action */

static void set_join(enum gf_join join)
{
	static const char *const names[] = {
	    "--join=inner", "--join=left", "--join=full", "--join=semi", "--join=anti", "--count"};

	choose_one(&chosen, names[join]);
	query.join = join;
}

static void set_action(enum gf_query_action action, const char *option)
{
	choose_one(&chosen, option);
	query.action = action;
}

static void take_option(int code, const char *value)
{
	switch (code) {
	case JOIN: set_join(parse_choice("--join", value, "inner|left|full|semi|anti")); break;
	case 'K': add_columns("--table-key", &query.table_keys, value); break;
	case 'l': set_join(GF_LEFT); break;
	case 's': set_join(GF_SEMI); break;
	case 'v': set_join(GF_ANTI); break;
	case 'c': set_join(GF_COUNT); break;
	case 'f': add_columns("--fields", &query.fields, value); break;
	case FILL: query.fill = value; break;
	case PREFIX: query.prefix = value; break;
	case REPLACE: query.replace = true; break;
	case DECODE: query.decode = true; break;
	case 'q': query.quiet = true; break;
	case DUMP: set_action(GF_QUERY_DUMP, "--dump"); break;
	case INFO: set_action(GF_QUERY_INFO, "--info"); break;
	case VERIFY: set_action(GF_QUERY_VERIFY, "--verify"); break;
	default:
		set_action(GF_QUERY_GET, "--get");
		query.get_keys = grow_for_good(query.get_keys, (query.get_count + 1) * sizeof *query.get_keys);
		query.get_keys[query.get_count++] = value;
	}
}

static void check_action(const struct gf_job *job)
{
	bool prints_rows = query.action == GF_QUERY_GET || query.action == GF_QUERY_DUMP;

	/* The others may say how a TABLE of rows is written. */
	query.input_option = cli_input_option();
	if (query.input_option && (!prints_rows || gf_name_has_suffix(query.table, ".ght")))
		usage_error("--%s does not apply, since %s reads no input", query.input_option, chosen);
	refuse_if(job->where_count || job->skip_bad_rows || job->guards.min_rows, chosen,
	    "reads no input, so tests, guards and the options on bad rows do not apply");
	refuse_if(
	    query.table_keys && !prints_rows, chosen, "takes only a table, so --table-key does not apply");
	refuse_if(job->input.path_count, chosen, "takes a table and no other file");
	refuse_if(query.fill || query.prefix || query.replace || query.decode, chosen,
	    "does not go with --fill, --prefix, --replace or --decode");
	refuse_if(!prints_rows && (query.fields || job->to), chosen, "does not go with --fields or --to");
	refuse_if(
	    !prints_rows && (job->columns || query.quiet), chosen, "does not go with --columns or --quiet");
	refuse_if(query.action == GF_QUERY_VERIFY && job->output, chosen, "has no output");
}

static void check_join(const struct gf_job *job)
{
	bool adds_values = query.join <= GF_FULL, filters = query.join == GF_SEMI || query.join == GF_ANTI;

	refuse_if(strcmp(query.table, "-") == 0 && cli_reads_stdin(job), "the table",
	    "and the input cannot both be standard input; name a FILE");
	refuse_if(query.fields && (!adds_values || query.replace || query.decode), "--fields",
	    "applies only where the table's value columns are added");
	refuse_if(query.fill && query.join != GF_LEFT && query.join != GF_FULL, "--fill",
	    "applies only to left and full joins");
	refuse_if(
	    query.prefix && (filters || query.replace), "--prefix", "applies only where columns are added");
	refuse_if(query.replace && query.join > GF_LEFT, "--replace", "applies only to inner and left joins");
	refuse_if(query.decode && query.join == GF_FULL, "--decode", "does not go with a full join");
}

/* Anything but a table in a file has to be held in memory. */
static bool only_glances(void)
{
	return (query.action == GF_QUERY_GET || query.action == GF_QUERY_INFO) && gf_is_table_file(query.table);
}

static bool prints(void)
{
	return !cli_given('o') && !cli_given('q') && !cli_given(VERIFY);
}

int main(int argc, char **argv)
{
	static const struct cli_tool tool = {
	    "ghash-query", help, more_help, "K:lsvf:ce:q", options, true, true, take_option, prints};
	struct gf_job *job = cli_parse(&tool, argc, argv);
	struct gf_error err = {0};

	if (!(query.table = cli_take_operand(job)))
		usage_error("no table is given; use ghash-query TABLE [FILE...], and see --help");
	if (query.action == GF_QUERY_JOIN)
		check_join(job);
	else
		check_action(job);
	refuse_if(query.quiet && job->output, "--quiet", "prints nothing, so -o does not apply");
	if (query.quiet)
		job->output = "/dev/null";
	if (only_glances())
		cli_need_little(job);
	return cli_finish(job, cli_start(job, &err) || gf_query(job, &query, &err), &err);
}
