// Writes the Liquid that brings catalog rows into the instructions.
import { Autocomplete, Button, Group, Modal, MultiSelect, Select, Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';

import { definitionQuery, usePublishedNames } from '../../definitions/hooks';
import { inputPath, memberPath } from '../../editors/liquidCompletion';
import { TextLink } from '../../ui/links';
import { TextView } from '../../ui/values';
import { useCatalogRows } from '../catalogRows';

const BY_ID = ':id';

interface LookupDialogProps {
  variables: string[];
  onInsert: (liquid: string) => void;
  onClose: () => void;
}

function lookupLiquid(catalog: string, rows: string, idInput: string, columns: string[]): string {
  const tag =
    rows === BY_ID
      ? `{% catalog_items ${catalog} {{ ${inputPath(idInput)} }} %}`
      : `{% catalog_selection_items ${catalog} ${rows} %}`;
  const values = columns.map((column) => `${column}: {{ ${memberPath('item', column)} }}`).join(', ');
  return `${tag}{% for item in items %}\n- ${values}\n{%- endfor %}\n`;
}

export function LookupDialog({ variables, onInsert, onClose }: LookupDialogProps) {
  const catalogs = usePublishedNames('catalog');
  const [picked, setPicked] = useState<string | null>(null);
  const [rows, setRows] = useState(BY_ID);
  const [idInput, setIdInput] = useState('');
  const [columns, setColumns] = useState<string[]>([]);

  const catalog = picked ?? catalogs[0];
  const definition = useQuery({ ...definitionQuery('catalog', catalog ?? ''), enabled: Boolean(catalog) });
  const selections = Object.keys(definition.data?.published_body?.selections ?? {});
  const sample = useCatalogRows(catalog).data?.items[0];
  const ready = catalog && columns.length > 0 && (rows !== BY_ID || idInput.trim());
  const liquid = ready ? lookupLiquid(catalog, rows, idInput.trim(), columns) : undefined;

  const pickCatalog = (name: string | null) => {
    setPicked(name);
    setRows(BY_ID);
    setColumns([]);
  };

  return (
    <Modal opened onClose={onClose} title="Look up a catalog" returnFocus={false}>
      <Stack gap="sm">
        {catalog ? (
          <>
            <Select
              label="Catalog"
              data={catalogs}
              value={catalog}
              allowDeselect={false}
              onChange={pickCatalog}
            />
            <Select
              label="Rows"
              data={[
                { value: BY_ID, label: 'The row whose id is in the input' },
                ...selections.map((name) => ({ value: name, label: `The selection ${name}` })),
              ]}
              value={rows}
              allowDeselect={false}
              onChange={(value) => setRows(value ?? BY_ID)}
            />
            {rows === BY_ID && (
              <Autocomplete
                label="Input that holds the id"
                data={variables}
                value={idInput}
                onChange={setIdInput}
              />
            )}
            <MultiSelect
              label="Columns to show the model"
              searchable
              data={Object.keys(sample?.values ?? {})}
              value={columns}
              onChange={setColumns}
            />
            {liquid && <TextView label="Liquid to insert" text={liquid} mono />}
          </>
        ) : (
          <Text>
            There is no catalog to look in yet. <TextLink to="/catalogs">Import one</TextLink>, and your edits
            here will be waiting.
          </Text>
        )}
        <Group justify="flex-end" gap={8} mt={8}>
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button
            disabled={!liquid}
            onClick={() => {
              onClose();
              onInsert(liquid ?? '');
            }}
          >
            Insert
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
