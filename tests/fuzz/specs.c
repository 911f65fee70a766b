/* A list of columns, found in a header and in a binary layout. A layout must read back as it is described. */
#include "harness.h"

static void find(const struct gf_columns *columns, const struct gf_schema *schema)
{
	struct gf_lookup lookup = {.schema = schema, .where = "input:1"};
	struct gf_column_array found = {0};
	struct gf_error err = {0};

	if (gf_columns_find(columns, &lookup, &found, &err)) {
		EXPECT(*err.what);
	} else {
		const struct gf_column *all = found.items;

		EXPECT(found.count == gf_columns_width(columns));
		for (size_t i = 0; schema->width && i < found.count; i++)
			EXPECT(all[i].index < schema->width &&
			    (uint64_t)all[i].offset + all[i].size <= schema->record_size);
	}
	gf_array_free(&found);
}

static void check_description(const struct gf_schema *schema)
{
	struct gf_schema again = {0};
	struct gf_buffer text = {0};
	struct gf_error err = {0};

	EXPECT(!gf_schema_describe_layout(schema, &text, &err) && !gf_buffer_append(&text, "", 1, &err));
	EXPECT(!gf_schema_set_layout(&again, (char *)text.data, &err));
	EXPECT(gf_same_columns(schema, &again) && schema->record_size == again.record_size);
	gf_schema_free(&again);
	gf_buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct gf_text input = {data, size};
	uint8_t *list = padded_copy(take_until(&input, '\n'), 1, 0);
	uint8_t *layout = padded_copy(take_until(&input, '\n'), 1, 0),
	        *header = padded_copy(input, GF_SLACK, '"');
	struct gf_schema binary = {0},
	                 text = {.dialect = {.format = GF_DELIMITED, .delimiter = ',', .quotes = true}};
	struct gf_columns columns = {0};
	struct gf_error err = {0};

	if (gf_columns_parse(&columns, (char *)list, GF_TAKES_TYPES | GF_TAKES_DIRECTIONS, "--key", &err)) {
		EXPECT(err.status == GF_BAD_USAGE);
		gf_columns_free(&columns);
		columns = (struct gf_columns){0};
	}
	if (gf_schema_set_layout(&binary, (char *)layout, &err) == 0) {
		check_description(&binary);
		find(&columns, &binary);
	}
	if (gf_schema_set_header(&text, header, (uint32_t)input.size, &err) == 0)
		find(&columns, &text);
	gf_columns_free(&columns);
	gf_schema_free(&binary);
	gf_schema_free(&text);
	free(list);
	free(layout);
	free(header);
	return 0;
}
