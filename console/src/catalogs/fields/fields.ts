// The calls that set up an agent field and steer it.
import { keepPreviousData, useMutation, useQuery } from '@tanstack/react-query';

import { api, idempotencyKey, type Schemas, unwrap } from '../../api/client';
import { refresh } from '../../api/live';
import type { FieldSpec } from '../catalog';

export type Offer = Schemas['FieldOffer'];
export type Estimate = Schemas['FillEstimate'];
export type Rerun = Schemas['Rerun'];

/** A field by its catalog's name and its own. */
export interface FieldPath {
  name: string;
  field: string;
}

const PATH = '/catalogs/{name}/fields/{field}';

// What is worked out from every row is not under the `catalogs` topic: a running fill would have it done
// again and again.

export function useOffer(name: string, agent: string) {
  return useQuery({
    queryKey: ['field-offer', name, agent],
    meta: { topics: ['definitions'] },
    queryFn: () => unwrap(api.GET('/catalogs/{name}/agents/{agent}', { params: { path: { name, agent } } })),
    gcTime: 0,
  });
}

export function useEstimate(path: FieldPath, body: FieldSpec, enabled: boolean) {
  return useQuery({
    queryKey: ['field-estimate', path, body],
    queryFn: ({ signal }) => unwrap(api.POST(`${PATH}/estimate`, { params: { path }, body, signal })),
    placeholderData: keepPreviousData,
    enabled,
    gcTime: 0,
  });
}

export function useRerunEstimate(path: FieldPath, body: Rerun) {
  return useQuery({
    queryKey: ['rerun-estimate', path, body],
    queryFn: ({ signal }) => unwrap(api.POST(`${PATH}/rerun/estimate`, { params: { path }, body, signal })),
    gcTime: 0,
  });
}

export function useTry(path: FieldPath) {
  return useMutation({
    meta: { inlineError: true },
    mutationFn: (body: FieldSpec) => unwrap(api.POST(`${PATH}/try`, { params: { path }, body })),
  });
}

export function useSaveField(path: FieldPath) {
  return useMutation({
    meta: { inlineError: true },
    mutationFn: (body: FieldSpec) => unwrap(api.PUT(PATH, { params: { path }, body })),
  });
}

export function useRerun(path: FieldPath) {
  return useMutation({
    meta: { inlineError: true },
    mutationFn(body: Rerun) {
      const params = { path, header: { 'Idempotency-Key': idempotencyKey() } };
      return unwrap(api.POST(`${PATH}/rerun`, { params, body }));
    },
    onSuccess: () => refresh('catalogs'),
  });
}

export function useSteer(path: FieldPath) {
  return useMutation({
    mutationFn: (action: 'pause' | 'resume' | 'cancel') =>
      unwrap(api.POST(`${PATH}/${action}`, { params: { path } })),
    onSuccess: () => refresh('catalogs'),
  });
}

export async function detach(path: FieldPath, { discard }: { discard: boolean }) {
  await unwrap(api.DELETE(PATH, { params: { path, query: { discard } } }));
  await refresh('catalogs');
}
