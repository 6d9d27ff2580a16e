import { Checkbox, MultiSelect, Select, Text, TextInput } from '@mantine/core';

import { unlessEmpty } from '../agents/agent';
import { NumberField } from '../agents/form/fields';
import { useCatalogs } from '../catalogs/catalog';
import { errorAt } from '../definitions/problems';
import { FilterInput } from '../filters/FilterInput';
import type { Form } from '../settings/edits';
import { useOutsideEdits } from '../ui/outsideEdits';
import { EmbeddingPicker } from './EmbeddingPicker';

/** No catalog can have this name. */
const DOCUMENTS = '/documents';

function Columns({ body, change, problems }: Form<'knowledge_source'>) {
  const columns = useCatalogs().data?.find(({ name }) => name === body.catalog)?.columns ?? [];
  const { fields = [], details = [] } = body;
  const besides = (taken: string[], own: string[]) =>
    [...new Set([...columns.map(({ name }) => name), ...own])].filter((name) => !taken.includes(name));
  const [key, setWhere] = useOutsideEdits(body.where || undefined, (where) => change({ where: where ?? '' }));
  const whereFault = errorAt(problems, 'where');
  return (
    <>
      <MultiSelect
        label="Columns to search"
        description="Pick first the one that names a row, such as its question or title. It counts most."
        searchable
        hidePickedOptions
        data={besides(details, fields)}
        value={fields}
        error={errorAt(problems, 'fields')}
        onChange={(fields) => change({ fields })}
      />
      <MultiSelect
        label="Details"
        description="Results show these too, and searches can filter on them. Agents see no other column."
        searchable
        hidePickedOptions
        data={besides(fields, details)}
        value={details}
        error={errorAt(problems, 'details')}
        onChange={(details) => change({ details: details.length > 0 ? details : undefined })}
      />
      <Checkbox
        label="Only some rows"
        checked={body.where != null}
        onChange={(event) => change({ where: event.currentTarget.checked ? '' : undefined })}
      />
      {body.where != null && (
        <FilterInput
          key={key}
          label="Rows to include"
          noun="Column"
          fields={columns}
          value={body.where || undefined}
          onChange={setWhere}
        />
      )}
      {whereFault && (
        <Text role="alert" size="xs" c="var(--mantine-color-error)">
          {body.where ? whereFault : 'Give it at least one condition.'}
        </Text>
      )}
    </>
  );
}

export function Content(form: Form<'knowledge_source'>) {
  const { body, change, problems } = form;
  const catalogs = new Set([
    ...(useCatalogs().data ?? []).map(({ name }) => name),
    ...(body.catalog ? [body.catalog] : []),
  ]);
  const choose = (picked: string | null) =>
    change({
      catalog: picked === DOCUMENTS ? undefined : picked,
      fields: undefined,
      details: undefined,
      where: undefined,
    });
  return (
    <>
      <TextInput
        label="Description"
        description="Agents read this to know when to search it."
        placeholder="Answers about delivery, returns and repairs"
        value={body.description ?? ''}
        error={errorAt(problems, 'description')}
        onChange={(event) => change({ description: unlessEmpty(event.currentTarget.value) })}
      />
      <Select
        label="What it searches"
        allowDeselect={false}
        data={[
          { value: DOCUMENTS, label: 'Documents that you upload' },
          { group: 'A catalog', items: [...catalogs] },
        ]}
        value={body.catalog ?? DOCUMENTS}
        error={errorAt(problems, 'catalog')}
        onChange={choose}
      />
      {body.catalog && <Columns {...form} />}
    </>
  );
}

export function Searching({ body, change, problems }: Form<'knowledge_source'>) {
  return (
    <>
      <EmbeddingPicker
        unset="The workspace’s choice"
        value={body.model}
        error={errorAt(problems, 'model')}
        onChange={(model) => change({ model })}
      />
      <NumberField
        label="Results for each search"
        placeholder="5"
        maw={240}
        allowDecimal={false}
        value={body.results}
        error={errorAt(problems, 'results')}
        onChange={(results) => change({ results })}
      />
    </>
  );
}
