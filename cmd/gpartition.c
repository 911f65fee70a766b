#include "cli.h"
#include "file/fanout.h"
#include "message.h"
#include "tools/matrix/matrix.h"
#include "tools/partition/partition.h"
#include "values.h"

static const char help[] = "usage: gpartition MODE [-k COLS] -o DIR [FILE...]\n"
                           "Split rows into files in DIR. With no MODE, print the chosen rows and columns.\n"
                           "\n  gpartition --where 'amount>500' -f user,amount orders.csv\n"
                           "  gpartition --by-value -k ts:day -o days events.csv\n"
                           "  gpartition --hash 16 -k user -o shards events.csv.gz\n"
                           "\n      --by-value          mode: a file for each distinct key\n"
                           "      --hash=N            mode: N files, by the key's hash\n"
                           "      --rows=N, --size=SIZE  mode: files of N rows, or of at most SIZE bytes\n"
                           "      --range=B1,B2,...   mode: a file for each range of the key\n"
                           "  -k, --key=COLS          the key columns (the whole row; column 1 for ranges)\n"
                           "  -f, --columns=COLS      write only these columns\n"
                           "  -o, --output=DIR        the directory to make; with no MODE, a file\n"
                           "      --append, --force   if DIR exists, add to its files, or replace them\n"
                           "      --gzip, --zstd      compress each file\n";

static const char more_help[] =
    "\nMore ways to split:\n"
    "      --quantiles=N       mode: N ranges with about as many rows each\n"
    "      --round-robin=N     mode: deal the rows to N files in turn\n"
    "      --hive              name the parts of --by-value COLUMN=VALUE/, and drop\n"
    "                          the key's columns unless --keep-keys is given\n"
    "      --hash-function=native|spark|kafka|iceberg  hash as that system does\n"
    "      --seed=N            get a different split from the native hash\n"
    "      --max-parts=N       fail if there would be more parts (100000)\n"
    "\nIn place of DIR:\n"
    "      --select=LIST       print the rows of these parts, such as 0,3-5\n"
    "      --tag               print each row with its part\n"
    "      --filter=COMMAND    pipe each part to sh -c, with its name in $GPART\n"
    "      --jobs=N            run N such commands at once (1)\n"
    "\nMatrices:\n"
    "      --matrix=FORMAT     mode: NONE, ROW_WISE, COLUMN_WISE, BLOCK_WISE_M_N,M,N,\n"
    "                          ROW_BLOCK_WISE[_N,N] or COLUMN_BLOCK_WISE[_N,N]\n"
    "      --block-size=B      rows or columns in a block, if FORMAT has none (1000)\n"
    "      --cells, --shape=RxC  the input is lines of i j v; the matrix's size\n"
    "      --lenient           take an unknown FORMAT for NONE\n"
    "      --merge DIR         print a split matrix put together again\n";

/* The modes come first, in the order of gf_partition_mode. */
enum {
	HASH = CLI_FIRST_TOOL_OPTION,
	BY_VALUE,
	RANGE,
	QUANTILES,
	ROWS,
	SIZE,
	ROUND_ROBIN,
	MATRIX,
	MERGE,
	HASH_FUNCTION,
	SEED,
	HIVE,
	SELECT,
	TAG,
	FILTER,
	JOBS,
	FORCE,
	APPEND,
	KEEP_KEYS,
	GZIP,
	ZSTD,
	MAX_PARTS,
	BLOCK_SIZE,
	CELLS,
	SHAPE,
	LENIENT,
};

enum { DEFAULT_MAX_PARTS = 100000 };

static const struct option options[] = {
    {"hash", required_argument, NULL, HASH},
    {"by-value", no_argument, NULL, BY_VALUE},
    {"range", required_argument, NULL, RANGE},
    {"quantiles", required_argument, NULL, QUANTILES},
    {"rows", required_argument, NULL, ROWS},
    {"size", required_argument, NULL, SIZE},
    {"round-robin", required_argument, NULL, ROUND_ROBIN},
    {"matrix", required_argument, NULL, MATRIX},
    {"merge", no_argument, NULL, MERGE},
    {"hash-function", required_argument, NULL, HASH_FUNCTION},
    {"seed", required_argument, NULL, SEED},
    {"hive", no_argument, NULL, HIVE},
    {"select", required_argument, NULL, SELECT},
    {"tag", no_argument, NULL, TAG},
    {"filter", required_argument, NULL, FILTER},
    {"jobs", required_argument, NULL, JOBS},
    {"force", no_argument, NULL, FORCE},
    {"append", no_argument, NULL, APPEND},
    {"keep-keys", no_argument, NULL, KEEP_KEYS},
    {"gzip", no_argument, NULL, GZIP},
    {"zstd", no_argument, NULL, ZSTD},
    {"max-parts", required_argument, NULL, MAX_PARTS},
    {"block-size", required_argument, NULL, BLOCK_SIZE},
    {"cells", no_argument, NULL, CELLS},
    {"shape", required_argument, NULL, SHAPE},
    {"lenient", no_argument, NULL, LENIENT},
    {0},
};

static struct gf_partition_job rows = {.jobs = 1};
static struct gf_matrix_job matrix;
static int mode;
static const char *mode_name, *destination_name, *merged;
static uint32_t given; /* a bit for each option */

static bool has(int code)
{
	return given >> (code - HASH) & 1;
}

static void take_mode(int code, const char *value)
{
	static const char *const names[] = {"--hash", "--by-value", "--range", "--quantiles", "--rows",
	    "--size", "--round-robin", "--matrix", "--merge"};

	choose_one(&mode_name, names[code - HASH]);
	mode = code;
	rows.split = code - HASH;
	rows.bounds = matrix.format = value;
	if (code == HASH || code == QUANTILES || code == ROUND_ROBIN)
		rows.amount = parse_number(mode_name, value, 1, INT32_MAX);
	else if (code == ROWS || code == SIZE)
		rows.amount =
		    code == ROWS ? parse_number(mode_name, value, 1, NO_MOST) : parse_size(mode_name, value);
}

static uint64_t take_part_number(const char **at, const char *list)
{
	char *end;
	uint64_t number = strtoull(*at, &end, 10);

	if (!gf_is_digit((uint8_t) * *at) || (*end && *end != ',' && *end != '-'))
		usage_error(
		    "--select: %s is not a list of parts, such as 0,3-5", gf_excerpt(list, strlen(list)).text);
	*at = end;
	return number;
}

static void add_selection(const char *list)
{
	const char *at = list;

	do {
		struct gf_selected_parts *all =
		    grow_for_good((void *)rows.selected, (rows.selected_count + 1) * sizeof *all);
		struct gf_selected_parts *range = &all[rows.selected_count++];

		rows.selected = all;
		range->first = range->last = take_part_number(&at, list);
		if (*at == '-' && ++at)
			range->last = take_part_number(&at, list);
		refuse_if(*at == '-' || range->first > range->last, "--select",
		    "takes ranges that go upward, such as 3-5");
	} while (*at++);
}

static void set_destination(enum gf_destination destination, const char *option)
{
	choose_one(&destination_name, option);
	rows.destination = destination;
}

static void take_option(int code, const char *value)
{
	given |= 1u << (code - HASH);
	switch (code) {
	case HASH_FUNCTION:
		rows.hash_function = parse_choice("--hash-function", value, "native|spark|kafka|iceberg");
		break;
	case SEED: rows.seed = parse_number("--seed", value, 0, UINT64_MAX); break;
	case SELECT:
		set_destination(GF_TO_SELECTION, "--select");
		add_selection(value);
		break;
	case TAG: set_destination(GF_TO_TAGS, "--tag"); break;
	case FILTER:
		set_destination(GF_TO_FILTER, "--filter");
		rows.filter = value;
		break;
	case JOBS: rows.jobs = parse_number("--jobs", value, 1, NO_MOST); break;
	case MAX_PARTS: rows.max_parts = parse_number("--max-parts", value, 1, NO_MOST); break;
	case BLOCK_SIZE: matrix.block_size = parse_number("--block-size", value, 1, NO_MOST); break;
	case SHAPE: matrix.shape = value; break;
	default:
		if (code <= MERGE)
			take_mode(code, value);
	}
}

static void check_plain_filter(const struct gf_job *job)
{
	bool filters = job->where_count || job->columns || job->to;

	if (filters && (has(GZIP) || has(ZSTD)))
		usage_error(
		    "%s compresses parts, and without a mode there are none; leave it out, and name the output -o FILE%s",
		    has(GZIP) ? "--gzip" : "--zstd", has(GZIP) ? ".gz" : ".zst");
	if (given || job->keys || !filters)
		usage_error("no mode is given; use one such as --hash=N or --by-value, and see --help");
	rows.split = GF_UNSPLIT;
	rows.destination = GF_TO_OUTPUT;
}

static void check_mode(const struct gf_job *job)
{
	refuse_if(mode != HASH && (has(HASH_FUNCTION) || has(SEED)), "--hash-function and --seed",
	    "apply only to --hash");
	refuse_if(
	    has(SEED) && rows.hash_function != GF_ROUTE_NATIVE, "--seed", "applies only to the native hash");
	refuse_if(
	    has(HIVE) && (mode != BY_VALUE || !job->keys), "--hive", "applies only to --by-value with --key");
	refuse_if(has(KEEP_KEYS) && !has(HIVE), "--keep-keys",
	    "applies only to --hive, since other parts keep their keys");
	refuse_if(has(APPEND) && mode > RANGE, "--append", "applies only to --hash, --by-value and --range");
	refuse_if(has(SELECT) && mode == BY_VALUE, "--select",
	    "takes numbered parts, and those of --by-value have names");
	refuse_if(
	    job->keys && mode >= ROWS, "--key", "applies only to --hash, --by-value, --range and --quantiles");
	refuse_if(mode != MATRIX && (has(BLOCK_SIZE) || has(CELLS) || has(SHAPE) || has(LENIENT)),
	    "--block-size, --cells, --shape and --lenient", "apply only to --matrix");
	refuse_if(mode >= MATRIX && (destination_name || job->to || job->skip_bad_rows), mode_name,
	    "does not go with --select, --tag, --filter, --to or skipping bad rows");
	refuse_if(mode >= MATRIX && (job->where_count || job->columns), mode_name,
	    "does not go with --where, --where-not or --columns");
	refuse_if(mode == MATRIX && job->input.format >= GF_JSON, mode_name,
	    "takes no JSON or log; pipe in the numbers from gpartition --columns=COLS --to=tsv, and add -H");
	refuse_if(mode == MERGE &&
	        (given != 1u << (MERGE - HASH) || cli_input_option() || job->input.path_count != 1),
	    "--merge", "takes one directory, and no options but -o");
}

static void check_destination(const struct gf_job *job)
{
	bool prints = has(SELECT) || has(TAG);

	refuse_if(!destination_name && mode != MERGE && (!job->output || strcmp(job->output, "-") == 0),
	    mode_name, "needs a directory for its parts: add -o DIR");
	refuse_if(has(FILTER) && job->output, "--filter", "takes the place of -o");
	refuse_if(has(JOBS) && !has(FILTER), "--jobs", "applies only to --filter");
	refuse_if(has(FORCE) && destination_name, "--force", "applies only to a directory of parts");
	refuse_if(has(APPEND) && destination_name, "--append", "applies only to a directory of parts");
	refuse_if(has(APPEND) && has(FORCE), "--append",
	    "keeps the earlier parts, and --force deletes them; give one");
	refuse_if(prints && (has(GZIP) || has(HIVE)), destination_name,
	    "makes no parts, so --gzip and --hive do not apply");
	refuse_if(prints && has(ZSTD), destination_name, "makes no parts, so --zstd does not apply");
}

/* Printed rows are compressed by the name of -o. */
static void choose_compression(const struct gf_job *job)
{
	struct gf_compression how = {has(GZIP) ? &gf_gzip : has(ZSTD) ? &gf_zstd : NULL, job->level};
	struct gf_error err = {0};

	if (!mode || has(SELECT) || has(TAG) || mode == MERGE)
		return;
	refuse_if(has(GZIP) && has(ZSTD), "--zstd", "does not go with --gzip");
	if (gf_check_compression(how, "--zstd", &err))
		exit_with(&err);
	rows.compression = matrix.compression = how;
}

static int run(struct gf_job *job, struct gf_error *err)
{
	bool prints = has(SELECT) || has(TAG);

	refuse_if(mode && mode != MERGE && !prints && job->output && job->rejects &&
	        is_inside(job->rejects, job->output),
	    "--rejects",
	    "cannot be inside the directory of parts, which is replaced whole; name a file beside it");
	rows.hive = has(HIVE);
	rows.keep_keys = has(KEEP_KEYS);
	rows.append = has(APPEND);
	job->guards.allow_empty |= rows.append;
	rows.force = matrix.force = has(FORCE);
	matrix.cells = has(CELLS);
	matrix.lenient = has(LENIENT);
	if (!has(MAX_PARTS))
		rows.max_parts = prints ? NO_MOST : DEFAULT_MAX_PARTS;
	matrix.max_parts = rows.max_parts =
	    prints || rows.max_parts < GF_MAX_PARTS ? rows.max_parts : GF_MAX_PARTS;
	if (mode == MERGE)
		return gf_merge_matrix(job, merged, err);
	return mode == MATRIX ? gf_split_matrix(job, &matrix, err) : gf_partition(job, &rows, err);
}

int main(int argc, char **argv)
{
	static const struct cli_tool tool = {
	    "gpartition", help, more_help, "", options, true, true, take_option, NULL};
	struct gf_job *job = cli_parse(&tool, argc, argv);
	struct gf_error err = {0};

	if (mode) {
		check_mode(job);
		check_destination(job);
	} else {
		check_plain_filter(job);
	}
	choose_compression(job);
	merged = mode == MERGE ? cli_take_operand(job) : NULL;
	job->lists_inputs = true;
	return cli_finish(job, cli_start(job, &err) || run(job, &err), &err);
}
