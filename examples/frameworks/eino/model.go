package main

import (
	"context"

	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/schema"
)

// scriptedModel stands where a real model would: it calls refund, and then repeats the result.
type scriptedModel struct{}

func (scriptedModel) Generate(_ context.Context, history []*schema.Message, _ ...model.Option) (*schema.Message, error) {
	if last := history[len(history)-1]; last.Role == schema.Tool {
		return schema.AssistantMessage(last.Content, nil), nil
	}
	return schema.AssistantMessage("", []schema.ToolCall{{ID: "call-1", Function: schema.FunctionCall{Name: "refund", Arguments: `{"amount": 900}`}}}), nil
}

func (m scriptedModel) Stream(ctx context.Context, history []*schema.Message, options ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	message, err := m.Generate(ctx, history, options...)
	return schema.StreamReaderFromArray([]*schema.Message{message}), err
}
