import { Input, MultiSelect, Select, Switch } from '@mantine/core';
import { useState } from 'react';

import { unlessEmpty } from '../agents/agent';
import { NumberField } from '../agents/form/fields';
import { useCatalog } from '../catalogs/catalog';
import { usePublishedNames } from '../definitions/hooks';
import { errorAt } from '../definitions/problems';
import { FilterInput } from '../filters/FilterInput';
import type { ToolForm } from './types';

function Columns({ form, catalog }: { form: ToolForm; catalog: string }) {
  const { body, change, problems } = form;
  const columns = useCatalog(catalog).data?.columns ?? [];
  const names = columns.map(({ name }) => name);
  const [narrowing, setNarrowing] = useState(false);
  const isLookUp = body.type === 'look_up_records';
  const fault = errorAt(problems, 'fields');
  const narrowed = narrowing || body.where != null;
  return (
    <>
      {body.type !== 'delete_record' && (
        <MultiSelect
          label="Fields"
          placeholder={body.fields ? undefined : 'Choose columns'}
          description={`The only ones that the agent can ${isLookUp ? 'see and search' : 'write'}.`}
          searchable
          data={[...new Set([...names, ...(body.fields ?? [])])]}
          value={body.fields ?? []}
          error={fault && (body.fields ? fault : 'Choose at least one column')}
          onChange={(fields) => change({ fields: unlessEmpty(fields) })}
        />
      )}
      <Select
        label="Owner"
        description="A column of external ids. The agent then reaches only the records of the person whom the run is about."
        placeholder="Anyone’s records"
        searchable
        data={names}
        value={body.owner ?? null}
        error={errorAt(problems, 'owner')}
        onChange={(owner) => change({ owner: owner ?? undefined })}
      />
      {body.type !== 'create_record' && (
        <Switch
          label="Only some records"
          checked={narrowed}
          onChange={({ currentTarget }) => {
            setNarrowing(currentTarget.checked);
            change({ where: undefined });
          }}
        />
      )}
      {narrowed && columns.length > 0 && (
        <Input.Wrapper error={errorAt(problems, 'where')}>
          <FilterInput
            label="Which records"
            fields={columns}
            value={body.where ?? undefined}
            onChange={(where) => change({ where })}
          />
        </Input.Wrapper>
      )}
      {isLookUp && (
        <NumberField
          label="Records in one answer"
          placeholder="10"
          allowDecimal={false}
          value={body.limit}
          error={errorAt(problems, 'limit')}
          onChange={(limit) => change({ limit })}
        />
      )}
    </>
  );
}

export function RecordFields({ form }: { form: ToolForm }) {
  const { catalog, type } = form.body;
  return (
    <>
      <Select
        label="Catalog"
        searchable
        allowDeselect={false}
        data={usePublishedNames('catalog')}
        nothingFoundMessage="There is none yet."
        value={catalog ?? null}
        error={errorAt(form.problems, 'catalog')}
        onChange={(picked) =>
          form.change({ catalog: picked, fields: undefined, owner: undefined, where: undefined })
        }
      />
      {catalog && <Columns key={`${type} ${catalog}`} form={form} catalog={catalog} />}
    </>
  );
}
